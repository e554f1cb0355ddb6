"""datafusion_job.py QUERY INPUT OUTPUT THREADS"""

import os
import sys

import pyarrow as pa
from datafusion import SessionConfig, SessionContext

query, source, output, threads = sys.argv[1:]
words = "SELECT unnest(string_to_array(line, ' ')) AS word FROM input"
delimiter, columns, sql = {
    "sort": ("\t", "k v", "SELECT k, v FROM input ORDER BY k"),
    "wordcount": ("\t", "line", f"SELECT word, count(*) FROM ({words}) GROUP BY word"),
    "aggregate": (
        ",",
        "ip url day cents agent country language word duration",
        "SELECT ip, sum(cents) FROM input GROUP BY ip",
    ),
}[query]
schema = pa.schema((name, pa.int64() if name == "cents" else pa.string()) for name in columns.split())

os.mkdir(output)
context = SessionContext(SessionConfig().with_target_partitions(int(threads)))
is_gzip = os.listdir(source)[0].endswith(".gz")
context.register_csv(
    "input",
    source,
    schema=schema,
    has_header=False,
    delimiter=delimiter,
    file_extension=".gz" if is_gzip else ".txt",
    file_compression_type="gzip" if is_gzip else None,
)
context.sql(
    f"COPY ({sql}) TO '{output}/part-00000.txt' STORED AS CSV "
    "OPTIONS ('format.delimiter' '\t', 'format.has_header' 'false')"
).collect()
