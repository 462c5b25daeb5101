import json
import subprocess
import sys

PROGRAM = """
import logging, sys
from streamssl.service.logs import LogSettings, configure_logs
configure_logs(LogSettings(log_format=sys.argv[1]))
logging.getLogger("aiokafka.consumer").error("Unable to connect")
logging.getLogger("streamssl.service").info("Refused %s", "one\\nforged line")
logging.getLogger("faust").error("Crashed", exc_info=ValueError("cause"))
"""


def logged(form):
    run = subprocess.run([sys.executable, "-c", PROGRAM, form], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "")
    return run.stderr.splitlines()


def test_text_keeps_a_message_on_one_line_and_leaves_chatter_out():
    refusal, crash, cause = logged("text")
    assert refusal.endswith("INFO    Refused one\\nforged line")
    assert crash.endswith("ERROR   Crashed") and cause == "ValueError: cause"


def test_json_is_one_object_a_line():
    refusal, crash = map(json.loads, logged("json"))
    assert (refusal["level"], refusal["message"]) == ("info", "Refused one\nforged line")
    assert (crash["logger"], crash["exception"]) == ("faust", "ValueError: cause")
