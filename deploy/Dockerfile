# From the repository's root: docker build -f deploy/Dockerfile -t tickerfeed:0.1.0 .
FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv && uv venv /opt/tickerfeed
WORKDIR /source
ENV VIRTUAL_ENV=/opt/tickerfeed UV_TORCH_BACKEND=cpu UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
# The dependencies get a layer of their own, so that a change of code does not fetch them again.
COPY pyproject.toml ./
RUN uv pip install --requirements pyproject.toml --extra s3 --extra schema-registry
COPY README.md LICENSE ./
COPY models models
COPY streams streams
COPY batch batch
COPY tickerfeed tickerfeed
RUN uv pip install --no-deps .
# Workers then start without compiling. This runs outside /source, so that it writes to the installed package.
WORKDIR /
RUN NUMBA_CACHE_DIR=/tmp/numba /opt/tickerfeed/bin/python -m tickerfeed.precompile

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --home-dir /tmp tickerfeed && install -d -o tickerfeed /data
COPY --from=build /opt/tickerfeed /opt/tickerfeed
ENV PATH=/opt/tickerfeed/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/numba \
    TICKERFEED_HOME=/data \
    TICKERFEED_HTTP=0.0.0.0:6066 \
    TICKERFEED_BATCH_HTTP=0.0.0.0:6067
USER 10001
WORKDIR /data
EXPOSE 6066 6067
ENTRYPOINT ["tickerfeed"]
CMD ["worker"]
