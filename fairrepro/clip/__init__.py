"""Zero-shot and prompt-tuned classification with CLIP (Ceschini, Ramos and Jung, 2025)."""
