"""The report on the labels, as values of the gaze estimator's diagnostics."""

from diagnostic_msgs.msg import DiagnosticArray

from ambient_gaze.labels.tally import LabelReport

_TROUBLE, _FOUND = "trouble with labels", "found from labels"


def report_figures(report: LabelReport) -> dict[str, int | str]:
    losses = {f"labels {fate.value}": count for fate, count in report.counts.items() if fate.is_loss}
    notes = {_TROUBLE: report.trouble, _FOUND: "; ".join(report.found)}
    return {"labels received": sum(report.counts.values()), **losses, **notes}


def notes_from(message: DiagnosticArray, namespace: str) -> tuple[str, str] | None:
    """The trouble and what was found, if the message is from the gaze estimator of this namespace."""
    for status in message.status:
        values = {pair.key: pair.value for pair in status.values}
        if status.hardware_id == namespace and _TROUBLE in values:
            return values[_TROUBLE], values.get(_FOUND, "")
    return None
