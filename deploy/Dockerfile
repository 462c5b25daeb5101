# From the project's root: docker build -f deploy/Dockerfile -t streamssl .
FROM python:3.11-slim-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ && pip install uv
# hnswlib would otherwise use every instruction of the build machine, and crash on an older one.
ENV HNSWLIB_NO_NATIVE=1 UV_PROJECT_ENVIRONMENT=/opt/streamssl UV_COMPILE_BYTECODE=1
WORKDIR /src
COPY pyproject.toml uv.lock README.md ./
RUN uv sync --frozen --no-dev --extra onnx --no-install-project
COPY streamssl streamssl
RUN uv sync --frozen --no-dev --extra onnx --no-editable

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group streamssl && install -d -o streamssl -g streamssl /data
COPY --from=build /opt/streamssl /opt/streamssl
# Compiled kernels and downloaded models go on the volume, so the rest can be read-only.
ENV PATH=/opt/streamssl/bin:$PATH \
    STREAMSSL_DATA_DIR=/data \
    STREAMSSL_HOST=0.0.0.0 \
    NUMBA_CACHE_DIR=/data/cache/numba \
    HF_HOME=/data/cache/models
USER 10001:10001
VOLUME /data
EXPOSE 8765
HEALTHCHECK --start-period=120s CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8765/healthz', timeout=5)"]
ENTRYPOINT ["streamssl"]
CMD ["run"]
