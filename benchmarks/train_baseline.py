"""Table 2 as a researcher would script it, on all cores. benchmarks/train.py runs it.

Pillow, NumPy, scikit-image's LBP, OpenCV's SIFT, scikit-learn's k-means and randomised search,
and VGG-16 in float32 PyTorch. It frames the originals itself, for the time that this takes, and
then reads blindtaste's framed files and split, so that both work on the same pixels.
"""

import json
import sys
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from joblib import Parallel, delayed
from PIL import Image, ImageOps
from safetensors.torch import load_file
from scipy.ndimage import laplace, uniform_filter
from scipy.stats import loguniform
from skimage.color import rgb2hsv
from skimage.feature import local_binary_pattern
from sklearn.cluster import MiniBatchKMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

SEARCHED_SETTINGS = 5  # half of scikit-learn's default
SECONDS = {}


@contextmanager
def stage(name):
    start = time.perf_counter()
    yield
    SECONDS[name] = time.perf_counter() - start


def for_all(function, items):
    return Parallel(n_jobs=-1)(delayed(function)(item) for item in items)


def frame(job):
    original, target, size = job
    picture = ImageOps.exif_transpose(Image.open(original)).convert("RGB")
    ImageOps.fit(picture, (size, size), Image.Resampling.LANCZOS).save(target, quality=90)


def evf(file):
    rgb = np.asarray(Image.open(file).convert("RGB")) / 255
    red, green, blue = rgb.transpose(2, 0, 1)
    grey, high, low = rgb.mean(axis=2), rgb.max(axis=2), rgb.min(axis=2)
    chroma, light, hue = high - low, (high + low) / 2, 360 * rgb2hsv(rgb)[..., 0]
    sharp = np.abs(laplace(grey)) / np.maximum(uniform_filter(grey, 3), 1e-3)
    u, v = red - green, (red + green) / 2 - blue
    shares = np.unique(np.round(255 * grey), return_counts=True)[1] / grey.size
    saturation = chroma / np.maximum(1 - np.abs(2 * light - 1), 1e-9)
    kept = (light >= 0.2) & (light <= 0.8) & (saturation > 0.1)
    natural, count = 0, 0
    for first, last, mu, sigma in (
        (25, 70, 0.76, 0.52),
        (95, 135, 0.81, 0.53),
        (185, 260, 0.43, 0.22),
    ):
        if (group := saturation[kept & (hue >= first) & (hue <= last)]).size:
            natural += group.size * np.exp(-((group.mean() - mu) ** 2) / (2 * sigma**2))
            count += group.size
    return [
        (rgb @ [0.299, 0.587, 0.114]).mean(),
        sharp.mean(),
        grey.var(),
        np.sqrt(u.var() + v.var()) + 0.3 * np.hypot(u.mean(), v.mean()),
        -(shares * np.log2(shares)).sum(),
        rgb.var(axis=(0, 1)).sum(),
        sharp.std(),
        chroma.mean(),
        chroma.std(),
        natural / max(count, 1),
    ]


def histogram(file):
    pixels = np.asarray(Image.open(file).convert("RGB")).reshape(-1, 3)
    return np.histogramdd(pixels, bins=8, range=[(0, 256)] * 3)[0].ravel() / len(pixels)


def lbp(file):
    codes = local_binary_pattern(np.asarray(Image.open(file).convert("L")), 24, 8, "uniform")
    return np.bincount(codes.astype(int).ravel(), minlength=26) / codes.size


def descriptors(file):
    found = cv2.SIFT.create().detectAndCompute(np.asarray(Image.open(file).convert("L")), None)[1]
    return np.zeros((1, 128), np.float32) if found is None else found


def sift(files, is_train):
    found = for_all(descriptors, files)
    pooled = np.concatenate([found[row] for row in np.flatnonzero(is_train)])
    codebook = MiniBatchKMeans(500, random_state=0).fit(pooled)
    return [np.bincount(codebook.predict(rows), minlength=500) / len(rows) for rows in found]


def vgg16():
    layers, channels = [], 3
    for width, depth in (64, 2), (128, 2), (256, 3), (512, 3), (512, 3):
        for _ in range(depth):
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)]
            channels = width
        layers.append(nn.MaxPool2d(2))
    weights = load_file(hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors"))
    features, fc1 = nn.Sequential(*layers), nn.Linear(25088, 4096, device="meta")
    features.load_state_dict({key: weights[f"features.{key}"] for key in features.state_dict()})
    fc1.weight = nn.Parameter(weights["pre_logits.fc1.weight"].flatten(1))
    fc1.bias = nn.Parameter(weights["pre_logits.fc1.bias"])
    return nn.Sequential(features, nn.Flatten(), fc1, nn.ReLU()).eval()


def tensor(file):
    picture = Image.open(file).convert("RGB").resize((256, 256), Image.Resampling.BILINEAR)
    pixels = np.asarray(picture)[16:240, 16:240] / 255
    scaled = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return torch.from_numpy(scaled).float().permute(2, 0, 1)


@torch.inference_mode()
def dnn(files):
    network = vgg16()
    batches = (files[start : start + 16] for start in range(0, len(files), 16))
    return torch.cat([network(torch.stack([*map(tensor, batch)])) for batch in batches]).numpy()


def searched(model, settings):
    return RandomizedSearchCV(
        model, settings, n_iter=SEARCHED_SETTINGS, cv=5, n_jobs=-1, random_state=0
    )


def models():
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return {
        "nb": GaussianNB(),
        "log": searched(logistic, {"logisticregression__C": loguniform(1e-4, 1e2)}),
        "rf": searched(
            RandomForestClassifier(random_state=0),
            {"max_depth": [5, 10, 20, None], "min_samples_leaf": [1, 2, 5, 10]},
        ),
    }


def main(folder):
    warnings.simplefilter("ignore")
    job = json.loads((folder / "job.json").read_text())
    files, labels, is_train = job["framed"], np.array(job["labels"]), np.array(job["is_train"])
    with stage("import"):
        originals = enumerate(job["originals"])
        for_all(frame, [(file, folder / f"{at}.jpg", job["size"]) for at, file in originals])
    sets = {}
    for function in evf, histogram, lbp:
        with stage(function.__name__):
            sets[function.__name__] = np.array(for_all(function, files))
    with stage("sift"):
        sets["sift"] = np.array(sift(files, is_train))
    with stage("dnn"):
        sets["dnn"] = dnn(files)
    singles = {f"evf_{name}": sets["evf"][:, [at]] for at, name in enumerate(job["evf_names"])}
    table = singles | sets | {"all": np.hstack([*sets.values()], dtype=np.float32)}
    accuracy = {}
    with stage("fitting"):
        for features, rows in table.items():
            for name, model in models().items():
                model.fit(rows[is_train], labels[is_train])
                accuracy[f"{features}-{name}"] = model.score(rows[~is_train], labels[~is_train])
    np.save(folder / "dnn.npy", sets["dnn"])
    (folder / "result.json").write_text(json.dumps({"seconds": SECONDS, "accuracy": accuracy}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
