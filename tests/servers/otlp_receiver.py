"""An OTLP/HTTP receiver that parses with the official protobuf classes, and writes as a collector's file exporter does.

Usage: otlp_receiver.py PORT OUTPUT. While OUTPUT.script has lines, each request takes the first as what to do.
"""

import gzip
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse

output = Path(sys.argv[2])
script = Path(f"{output}.script")


def next_step():
    steps = script.read_text().split() if script.exists() else []
    script.write_text("\n".join(steps[1:]))
    return steps[0] if steps else "accept"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        step = next_step()
        with open(f"{output}.requests", "a") as requests:
            print(json.dumps({"path": self.path, "step": step, "headers": dict(self.headers)}), file=requests)
        if step.isdigit():
            return self.answer(int(step), "{}", {"Retry-After": "1"} if step == "429" else {})

        request, response = json_format.Parse(body, ExportLogsServiceRequest()), ExportLogsServiceResponse()
        if step == "partial":
            records = request.resource_logs[0].scope_logs[0].log_records
            del records[len(records) // 2]
            response.partial_success.rejected_log_records = 1
        with output.open("a") as file:
            print(json_format.MessageToJson(request, indent=None, use_integers_for_enums=True), file=file)
        if step == "die":
            os._exit(1)
        if step == "hang":
            self.rfile.read(1)
            return None
        return self.answer(200, json_format.MessageToJson(response), {})

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver)
print("listening", file=sys.stderr, flush=True)
server.serve_forever()
