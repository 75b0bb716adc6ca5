# From the repository's root: docker build -f packaging/Dockerfile -t warptop .
FROM debian:stable-slim AS build
COPY . /source
WORKDIR /source
RUN apt-get update && apt-get install -y --no-install-recommends make && \
    scripts/deps.sh build && rm -rf build && make

# NVIDIA's container runtime adds the driver's library.
FROM debian:stable-slim
RUN apt-get update && apt-get install -y --no-install-recommends libdw1 && rm -rf /var/lib/apt/lists
COPY --from=build /source/build/warptop /usr/local/bin/warptop
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=utility
ENTRYPOINT ["warptop"]
