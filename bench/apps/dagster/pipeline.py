"""One job with a schedule, and one asset with partitions that users add."""

import dagster as dg


class Copies(dg.Config):
    copies: int = 1


@dg.op
def print_report(config: Copies):
    pass


@dg.job
def report():
    print_report()


@dg.asset(partitions_def=dg.DynamicPartitionsDefinition(name="customers"))
def invoices():
    pass


nightly = dg.ScheduleDefinition(name="nightly", job=report, cron_schedule="0 0 * * *")
defs = dg.Definitions(assets=[invoices], jobs=[report], schedules=[nightly])
