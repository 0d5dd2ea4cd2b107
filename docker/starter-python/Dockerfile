# docker build --tag my-model . && docker save my-model -o my-model.tar
ARG BASE=python:3.11-slim
FROM ${BASE}

ARG PIP_OPTIONS=
WORKDIR /app
COPY . .
# The model runs as another user than the one who owns its files.
RUN chmod -R a+rX . && python3 -m pip install --no-cache-dir ${PIP_OPTIONS} --requirement requirements.txt

# The evaluator puts frame_protocol.py there.
ENV PYTHONPATH=/torsobench
CMD ["python3", "/app/model.py"]
