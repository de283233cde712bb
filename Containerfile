# The service, or with other arguments the agent: podman build -t gpureap .
ARG BASE=debian:bookworm-slim

FROM $BASE AS build
COPY . /source
RUN /source/dev package

FROM $BASE
COPY --from=build /source/build-package/*.deb /tmp/
# The user is made first, so that its number is known.
RUN useradd --uid 9477 --user-group --home-dir /var/lib/gpureap --shell /usr/sbin/nologin gpureap \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/*.deb ca-certificates \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 9477:9477
VOLUME /var/lib/gpureap
EXPOSE 9477 9400
ENTRYPOINT ["gpureap"]
CMD ["serve", "--data", "/var/lib/gpureap", "--config", "/etc/gpureap/gpureap.yaml"]
