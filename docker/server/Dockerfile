# The web server, the workers and the admin commands. Build it from the top of the repository.
ARG BASE=python:3.11-slim
ARG DOCKER_CLI=docker:28-cli

FROM ${DOCKER_CLI} AS client

FROM ${BASE} AS wheel
COPY . /source
RUN python3 -m pip wheel --no-cache-dir --no-deps --wheel-dir /wheel /source

FROM ${BASE}
COPY requirements.lock /tmp/
RUN python3 -m pip install --no-cache-dir --only-binary :all: --require-hashes --requirement /tmp/requirements.lock
COPY --from=wheel /wheel /tmp/wheel
RUN python3 -m pip install --no-cache-dir --no-deps /tmp/wheel/*.whl \
    && useradd --uid 10001 --create-home torsobench \
    && install --directory --owner torsobench --mode 700 /data /cache
COPY --from=client /usr/local/bin/docker /usr/local/bin/docker

USER torsobench
ENV TORSOBENCH_DATA=/data TORSOBENCH_CACHE=/cache NUMBA_CACHE_DIR=/cache/compiled PYTHONUNBUFFERED=1
WORKDIR /home/torsobench
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["torsobench"]
CMD ["serve", "--host", "0.0.0.0"]
