# One image for Ray's nodes, the submitter and MLflow. From the repository's root:
#   docker build -f cluster/Dockerfile -t camsift:cpu .
#   docker build -f cluster/Dockerfile -t camsift:cuda --build-arg DEVICE=cuda .
FROM python:3.14-slim-trixie

# KubeRay needs bash and wget. Ray's cluster launcher needs ssh and rsync.
# Debian keeps no old versions, so a pin here would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends bash openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/*

# No virtual environment: KubeRay and the launcher start login shells, which reset PATH.
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /usr/src/camsift
COPY pyproject.toml constraints.txt ./

# PyPI's torch brings CUDA's libraries with it, so the two images differ only in that wheel.
# The dependencies are installed for an empty package, so that new code reuses this layer.
ARG DEVICE=cpu
# hadolint ignore=DL3013
RUN case "$DEVICE" in \
        cpu) pip install --constraint constraints.txt --no-deps \
            --index-url https://download.pytorch.org/whl/cpu torch torchvision ;; \
        cuda) ;; \
        *) echo "DEVICE must be cpu or cuda." >&2; exit 2 ;; \
    esac \
    && mkdir -p distributed/camsift \
    && touch README.md distributed/camsift/__init__.py \
    && pip install --constraint constraints.txt '.[paper]' 'mlflow[auth]'

COPY README.md ./
COPY distributed distributed
RUN pip install --no-deps --force-reinstall .

# 1000 is also the launcher's SSH user, who owns the token that it mounts in ~/.ray.
# Without ray_bootstrap_config.yaml, Ray asks the clouds' metadata addresses where it is running.
RUN useradd --uid 1000 --user-group --create-home --shell /bin/bash camsift \
    && install -d -o camsift -g camsift /home/camsift/.ray /var/lib/mlflow \
    && echo '{}' >/home/camsift/ray_bootstrap_config.yaml \
    && chown camsift:camsift /home/camsift/ray_bootstrap_config.yaml

WORKDIR /opt/camsift
COPY jobs jobs

# numba cannot cache beside the installed code, which is root's.
# Some Kubernetes clusters mount NVIDIA's driver in /usr/local/nvidia.
ENV HOME=/home/camsift \
    NUMBA_CACHE_DIR=/tmp/numba \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    PYTHONUNBUFFERED=1 \
    RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=disabled \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI=""
USER 1000:1000
CMD ["camsift", "--help"]
