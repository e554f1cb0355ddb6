# The image of a Rust job: its entrypoint is the worker. From the top of the repository:
#   docker build --file examples/rust/Dockerfile --tag localhost/wordcount:dev .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin wordcount

FROM debian:bookworm-slim
COPY --from=build /src/target/release/wordcount /wordcount
ENTRYPOINT ["/wordcount"]
