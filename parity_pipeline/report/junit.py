"""JUnit XML, with a case for each pair."""

from xml.etree import ElementTree

from parity_pipeline.io.text import printable
from parity_pipeline.report import wording
from parity_pipeline.report.result import Result


def render_junit(report: Result) -> bytes:
    counts = {
        "tests": str(len(report.pairs) or 1),
        "failures": str(report.counts["fail"]),
        "errors": str(report.counts["error"] if report.pairs else 1),
    }
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="parity")
    properties = ElementTree.SubElement(suite, "properties")
    ElementTree.SubElement(properties, "property", name="headline", value=wording.headline(report))
    if report.error:  # an empty suite would show as green
        case = ElementTree.SubElement(suite, "testcase", classname="parity", name="all_pairs_checked")
        ElementTree.SubElement(case, "error", message=printable(report.error))
    for pair in report.pairs:
        case = ElementTree.SubElement(suite, "testcase", classname="parity", name=printable(pair.name))
        if pair.verdict == "pass":
            body = ElementTree.SubElement(case, "system-out")
        else:
            tag, message = "error" if pair.error else "failure", printable(pair.error or wording.outcome(pair))
            body = ElementTree.SubElement(case, tag, message=message, type=pair.cause or pair.verdict)
        body.text = printable("\n".join([*wording.details(pair), *wording.cautions(pair)]))
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True) + b"\n"  # type: ignore[no-any-return]
