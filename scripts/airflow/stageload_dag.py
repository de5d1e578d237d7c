"""Loads new access logs into MySQL on several Airflow workers. See docs/at-scale.md in stageload."""

import os
import subprocess
from datetime import datetime, timedelta, timezone
from urllib.parse import quote, urlencode

from airflow.exceptions import AirflowException, AirflowFailException, AirflowNotFoundException
from airflow.sdk import DAG, BaseOperator, Connection
from airflow.timetables.interval import CronDataIntervalTimetable

# Every Airflow worker needs this job file, and stageload on its PATH.
JOB_FILE = "/etc/stageload/job.yaml"
# Templates work here, as in s3://bucket/logs/{{ ds }}/. In a scheduled run, ds is the day that has just ended.
INPUTS = ["s3://bucket/logs/"]
# One Airflow connection for each database, always in the same order.
CONNECTIONS = ["stageload_mysql"]
TRANSFORM_WORKERS = 4
LOAD_WORKERS = 2
RETRY_DELAY = timedelta(minutes=5)


def dsn(connection_id):
    """Returns a connection as a DSN, with its extras as options. It has no spaces."""
    c = Connection.get(connection_id)
    login = quote(c.login or "", safe="") + (":" + quote(c.password, safe="") if c.password else "")
    host = f"[{c.host}]" if ":" in (c.host or "") else c.host or ""
    port = f":{c.port}" if c.port else ""
    options = urlencode(c.extra_dejson, quote_via=quote)
    return f"mysql://{login}@{host}{port}/{quote(c.schema or '', safe='')}?{options}"


def is_transient(code):
    """Of the exit codes, only 1 is worth a retry. A negative code is none: the process was killed."""
    return code == 1 or code < 0


class Stageload(BaseOperator):
    """Runs stageload commands in turn. The DSNs are only in their environment, which is never rendered or logged."""

    template_fields = ("commands",)

    def __init__(self, *, commands, connections=(), **kwargs):
        super().__init__(**kwargs)
        self.commands = commands
        self.connections = connections
        self.process = None

    def execute(self, context):
        for command in self.commands:
            try:
                code = self.call(command)
            except (AirflowNotFoundException, FileNotFoundError) as missing:
                raise AirflowFailException(str(missing)) from None
            if code != 0:
                failure = AirflowException if is_transient(code) else AirflowFailException
                raise failure(f"stageload {command[0]} ended with {code}")

    def call(self, command):
        env = os.environ | {"STAGELOAD_CONFIG": JOB_FILE, "STAGELOAD_DSN": " ".join(map(dsn, self.connections))}
        with subprocess.Popen(
            ["stageload", *command],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as self.process:
            try:
                for line in self.process.stdout:
                    self.log.info("%s", line.rstrip())
                return self.process.wait()
            finally:
                self.on_kill()

    def on_kill(self):
        if self.process:
            self.process.terminate()


def shares(command, workers):
    return [[[command, "--worker", f"{i}/{workers}"]] for i in range(workers)]


with DAG(
    "stageload",
    # With a plain "@daily", Airflow 3 would date a run by the day that has just begun.
    schedule=CronDataIntervalTimetable("@daily", timezone="UTC"),
    start_date=datetime(2024, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 3, "retry_delay": RETRY_DELAY},
):
    plan = Stageload(task_id="plan", commands=[["plan", "--", *INPUTS]])
    # One input that is set aside fails its task, and must not hold up the others' rows.
    transform = Stageload.partial(task_id="transform", trigger_rule="all_done").expand(
        commands=shares("transform", TRANSFORM_WORKERS)
    )
    load = Stageload.partial(task_id="load", trigger_rule="all_done", connections=CONNECTIONS).expand(
        commands=shares("load", LOAD_WORKERS)
    )
    # verify covers what an overlapping run has planned, too. A load takes that, or exits 1 until it is staged.
    verify = Stageload(task_id="verify", commands=[["load"], ["verify"]], connections=CONNECTIONS)

    plan >> transform >> load
    # A run ends as its last task does, so that one depends on all.
    [plan, transform, load] >> verify
