FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /source

# The libraries first, so that an upgrade of our own code reuses these layers. PyTorch's usual
# build brings several GB of CUDA, which a rented server cannot use.
COPY requirements.txt requirements-vision.txt ./
RUN pip install --index-url https://download.pytorch.org/whl/cpu --no-deps \
        --constraint requirements-vision.txt torch
RUN pip install --requirement requirements.txt --requirement requirements-vision.txt

COPY . .
RUN pip install --constraint requirements.txt ".[vision]" \
    && useradd --create-home --uid 1000 blindtaste \
    && install --directory --owner blindtaste --mode 700 /data \
    && install --directory --owner blindtaste /secrets

USER blindtaste
WORKDIR /data
ENV BLINDTASTE_HOME=/data HF_HOME=/data/downloads
EXPOSE 8000
CMD ["blindtaste", "serve", "--bind", "0.0.0.0:8000"]
