# From the project's root: docker build --file deploy/Dockerfile --tag tensord:0.1.0 .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/common.sh scripts/install.sh scripts/
RUN bash -euc 'source scripts/common.sh; source scripts/install.sh; need_packages "${BUILD_PACKAGES[@]}"'

COPY . .
# To reuse a machine's own ccache, mount it and give its folder and locale here.
ARG CCACHE_DIR=/var/cache/ccache
ARG LANG
RUN --mount=type=cache,target=/var/cache/ccache \
    cmake -S . -B build -G Ninja -DTENSORD_BUILD_TESTS=OFF && \
    ninja -C build -j "$(nproc)" tensord tensorctl && \
    install -D --strip --target-directory=/out/bin build/bin/tensord build/bin/tensorctl

# The packages of the libraries that the programs load. dpkg knows some of those under /lib and some under /usr/lib.
RUN ldd /out/bin/* | awk '$2 == "=>" { print $3 }' | xargs realpath | sed 's|^/usr|*|' | sort -u >/out/libraries && \
    xargs dpkg-query --search </out/libraries >/out/owners && \
    cut -d: -f1 /out/owners | sort -u >/out/packages

FROM ${BASE}
# The authorities are for tensorctl --tls, and for a database with a public certificate.
RUN --mount=type=bind,from=build,source=/out,target=/out \
    apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq --yes --no-install-recommends ca-certificates </out/packages && \
    apt-get clean && rm -rf /var/lib/apt/lists/* && \
    groupadd --gid 65532 tensord && \
    useradd --uid 65532 --gid tensord --home-dir /nonexistent --shell /usr/sbin/nologin --no-log-init tensord && \
    install -d --owner=tensord --group=tensord /var/lib/tensord
COPY --from=build /out/bin/ /usr/local/bin/
COPY LICENSE /usr/local/share/doc/tensord/

# On these addresses the server starts only with TLS and authentication, or with --allow-insecure.
ENV TENSORD_LISTEN=0.0.0.0:50051 TENSORD_METRICS_LISTEN=0.0.0.0:9464 TENSORD_DATA_DIR=/var/lib/tensord
EXPOSE 50051 9464
VOLUME /var/lib/tensord
USER 65532:65532
ENTRYPOINT ["tensord"]
