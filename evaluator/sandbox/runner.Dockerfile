# The packages with which ONNX uploads are counted and run. The evaluator's own code is mounted at each start.
ARG BASE=python:3.11-slim

FROM ${BASE} AS packages
ARG PIP_OPTIONS=
COPY . /build
RUN python3 -m pip install --no-cache-dir --only-binary :all: --find-links /build/wheels ${PIP_OPTIONS} \
    --target /opt/packages --requirement /build/requirements.txt

FROM ${BASE}
COPY --from=packages /opt/packages /opt/packages
ENV PYTHONPATH=/opt/code:/opt/packages ORT_DISABLE_TELEMETRY=1
