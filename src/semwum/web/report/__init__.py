"""Reports on a model or on click clusters, each one HTML file that works offline."""

from semwum.web.report.clusters import write_cluster_report
from semwum.web.report.components import check_report_name
from semwum.web.report.site import report_html, write_report

__all__ = ["check_report_name", "report_html", "write_cluster_report", "write_report"]
