# TeraValidate. It fails if a key is out of order, and otherwise writes the checksum of the rows.
apiVersion: millrace.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: teravalidate
spec:
  image: localhost/terasort:dev
  inputs:
    - path: s3://data/tera/sorted
      format: FixedLength
      fixedLength: {length: 100}
  map: {rust: summarise}
  reduce: {rust: judge}
  reducers: 1
  output:
    path: s3://data/tera/report
  storage:
    secretName: s3
