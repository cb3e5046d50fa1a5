# From the checkout's root: docker build -f deploy/Dockerfile -t trawl .
FROM debian:12-slim AS build
WORKDIR /src
COPY deploy/install-packages deploy/packages.txt deploy/
RUN deploy/install-packages build package
COPY . .
RUN cmake -S . -B build -G Ninja && cmake --build build --target package

FROM debian:12-slim
# With --build-arg BROWSER=chromium-headless-shell the image can render.
ARG BROWSER=
COPY --from=build /src/build/trawl_*.deb /tmp/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /tmp/trawl_*.deb \
        poppler-data poppler-utils $BROWSER \
    && rm -rf /tmp/trawl_*.deb /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --create-home trawl
USER 10001:10001
WORKDIR /data
CMD ["trawl", "--help"]
