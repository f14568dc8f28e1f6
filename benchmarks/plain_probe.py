"""A linear probe as one would write it: `plain_probe.py TABLE` writes `plain.csv`."""

import sys

import open_clip
import pandas as pd
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

table = pd.read_csv(sys.argv[1])
model, _, transform = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", "openai")
batches = []
with torch.inference_mode():
    for start in range(0, len(table), 64):
        files = table["file"][start : start + 64]
        pixels = torch.stack([transform(Image.open(file)) for file in files])
        batches.append(model.eval().encode_image(pixels, normalize=True))
features, tested = torch.cat(batches).numpy(), (table["split"] == "test").to_numpy()
probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=2000))
probe.fit(features[~tested], table["label"][~tested])
answers = {"truth": table["label"][tested], "prediction": probe.predict(features[tested])}
pd.DataFrame(answers).to_csv("plain.csv")
