# TeraSort. The files are in order one after another.
apiVersion: millrace.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: terasort
spec:
  inputs:
    - path: s3://data/tera/rows
      format: FixedLength
      fixedLength: {length: 100, keyLength: 10}
  partition: {by: Range}
  output:
    path: s3://data/tera/sorted
    separator: ""
    text: {delimiter: ""}
  storage:
    secretName: s3
