# docker build --tag my-model . && docker save my-model -o my-model.tar
ARG BASE=gcc:14
FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN gcc -O2 -Wall -Wextra -static -o /model *.c -lm

# A static program needs nothing else, so the image has about a megabyte.
FROM scratch
COPY --from=build /model /model
CMD ["/model"]
