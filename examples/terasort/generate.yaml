# TeraGen. Each line of the input is one map: its first row, and its number of rows.
apiVersion: millrace.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: teragen
spec:
  image: localhost/terasort:dev
  inputs:
    - {path: s3://data/tera/ranges, format: NLine}
  map: {rust: generate}
  reducers: 0
  output:
    path: s3://data/tera/rows
    text: {delimiter: ""}
  storage:
    secretName: s3
