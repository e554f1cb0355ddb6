# A word count with the functions of src/main.rs. Without a cluster:
#   cargo run --release --bin wordcount -- run examples/rust/job.yaml --input README.md --output out/rust
apiVersion: millrace.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: rust-wordcount
spec:
  image: localhost/wordcount:dev
  inputs:
    - path: s3://data/books/
  map: {rust: words}
  # A built-in combiner hashes before it sorts, which is several times faster than {rust: total}.
  combine: {builtin: Sum}
  reduce: {rust: total}
  output:
    path: s3://data/out/rust-wordcount
  storage:
    secretName: s3
