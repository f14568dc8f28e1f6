"""Things that a classifier might lean on, a paragraph for each kind.

A language model wrote the list, for no data set in particular.
"""

_LIST = """
airport, alley, arena, backyard, barn, bathroom, beach, bedroom, bridge, building, cafe, campus,
canyon, castle, cave, church, city, classroom, cliff, coast, countryside, courtyard, desert,
factory, farm, field, forest, garage, garden, glacier, gym, hallway, harbour, highway, hill,
hospital, hotel, house, island, jungle, kitchen, laboratory, lake, lawn, library, living room,
market, meadow, mountain, museum, ocean, office, park, parking lot, pier, playground, pond,
railway, restaurant, river, road, rooftop, ruins, shop, sidewalk, stadium, stage, street, studio,
swamp, swimming pool, temple, track, trail, tunnel, valley, village, warehouse, waterfall,
workshop, zoo,

indoors, outdoors, underwater, sky, clouds, horizon, sunset, sunshine, night, fog, rain, snow, ice,
storm, wind, waves, winter, spring, summer, autumn, moon, stars, fire, smoke, water, reflection,
shadow,

asphalt, brick, cardboard, carpet, concrete, dirt, fabric, fur, glass, grass, gravel, leather,
marble, metal, mud, paper, plastic, rock, rust, sand, skin, tiles, wood, wool,

bamboo, branch, bush, cactus, coral, flowers, fruit, hay, leaves, moss, palm trees, plants, reeds,
trees, vegetables,

bear, bird, butterfly, cat, cow, deer, dog, fish, horse, insect, monkey, rabbit, sheep, snake,

aeroplane, bicycle, boat, bus, car, motorcycle, ship, tractor, train, truck,

bag, ball, balloon, banner, basket, bed, bench, blanket, book, bottle, bowl, box, cable, cage,
camera, candle, chair, clock, computer, cup, curtain, desk, door, fence, flag, floor, food, ladder,
lamp, leash, machine, microphone, mirror, money, musical instrument, net, pen, phone, pillow, pipe,
plate, pole, rope, ruler, screen, shelf, sign, sofa, stairs, statue, table, tent, tools, towel,
toy, tube, umbrella, wall, wheel, window,

apron, backpack, boots, cap, coat, collar, costume, dress, earrings, glasses, gloves, hat,
headscarf, helmet, jacket, jeans, jersey, lab coat, mask, necklace, robe, scarf, shirt, shorts,
suit, sunglasses, sweater, swimsuit, tie, uniform, watch, wig,

baby, child, teenager, young adult, elderly person, man, woman, couple, family, crowd, spectators,
team, face, hands, feet, smile, frown, teeth, closed eyes, beard, moustache, bald head, long hair,
short hair, curly hair, blond hair, dark hair, grey hair, red hair, makeup, lipstick, tattoo,
wrinkles, dark skin, light skin,

sitting, standing, walking, running, jumping, lying down, sleeping, eating, talking, working,
flying, swimming,

black, white, grey, red, orange, yellow, green, blue, purple, pink, brown, gold, silver,
pastel colours, vivid colours, black and white, sepia, stripes, dots, grid, pattern,

close-up, portrait, selfie, landscape, aerial view, side view, rear view, silhouette, blur,
motion blur, grain, low resolution, glare, flash, darkness, bright light, plain background,
clutter, stock photo, old photograph, snapshot, screenshot, scan, x-ray, microscope image,
security camera, television,

text, caption, handwriting, numbers, logo, watermark, label, sticker, stamp, signature, arrow,
circle, border, frame, collage, poster, advertisement, map, chart, cartoon, drawing, painting,
illustration, 3D rendering
"""
WORDS = [word.strip() for word in _LIST.split(",")]
