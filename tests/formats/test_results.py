import io
import json
import zipfile
from datetime import UTC, datetime

import pytest
from openpyxl import Workbook

from weighbridge.errors import InputError
from weighbridge.formats.sheets import cell_number
from weighbridge.service.imports import read_results

CLEAN = """case,report,test,result,likelihood ratio,date
c1,881,DNA,Match,,2027-01-31
c1,882,LR,,1200.5,
"""
JAN_31 = datetime(2027, 1, 31, tzinfo=UTC)
EXPECTED = [
    ("c1", "881", {"occurred_at": JAN_31, "data": {"code": "DNA", "result": "Match"}}),
    ("c1", "882", {"data": {"code": "LR", "likelihood_ratio": 1200.5}}),
]


def read(content, file_format="csv", **options):
    content = content.encode() if isinstance(content, str) else content
    results = read_results(content, {"format": file_format, **options})
    if results.faults:
        raise results.faults[0]
    events = (
        {name: getattr(row, name) for name in ("data", "occurred_at", "performed_by")}
        for row in results.rows
    )
    return [
        (row.case, row.report, {name: value for name, value in event.items() if value})
        for row, event in zip(results.rows, events, strict=True)
    ]


def workbook(*sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        "sep=;\n"
        + CLEAN.replace(",", ";").replace("1200.5", "1.200,5").replace("2027-01-31", "31.01.2027"),
        CLEAN.replace("1200.5", '"1200,5"').replace("2027-01-31", "31/01/2027"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("2027-01-31", '"Jan 31, 2027"'),
        "Results, week 5\n,,,\n\n" + CLEAN.replace("\n", "\n\n,,,,,\n"),
        CLEAN.replace("case,report,test,result", "Case No.,REPORT_REF, Test Code ,Outcome").replace(
            ",DNA", ", DNA "
        ),
        CLEAN.replace("c1,882", CLEAN.splitlines()[0] + "\nc1,882"),
    ],
    ids=range(10),
)
def test_a_csv_file_reads_the_same_however_it_was_saved(content):
    assert read(content) == EXPECTED


def test_a_workbook_is_read_from_every_sheet_with_a_header():
    header = ["Case", "Report", "Test", "Result", "LR", "Date", "Bench"]
    first = [
        ["Results"],
        [],
        header,
        ["c1", 881, "DNA", "Match", None, JAN_31.replace(tzinfo=None), 4],
    ]
    content = workbook([["Cover note"]], first, [header, ["c1", 882.0, "LR", None, 1200.5]])
    assert read(content, "xlsx") == EXPECTED
    assert read_results(content, {"format": "xlsx"}).ignored_columns == [
        "the whole sheet 'Sheet1'",
        "Bench",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("2027-01-31", "01/02/2027"), r"Row 2 \(date\): .* 2027-01-02 or 2027-02-01"),
        (CLEAN.replace("2027-01-31", "January"), "not a full date"),
        (CLEAN.replace("2027-01-31", "2027-01-31 10:00 IST"), "zone 'IST'"),
        (
            CLEAN.replace("1200.5", '"1,200"'),
            r"Row 3 \(likelihood ratio\): '1,200' could be 1.2 or 1200",
        ),
        (CLEAN.replace(",", ";").replace("1200.5", "1.200"), "could be 1.2 or 1200"),
        (CLEAN.replace("1200.5", ">1000"), "not a number"),
        (CLEAN.replace("1200.5,", "1200,5,2027-01-31"), "Row 3: It has more cells"),
        (CLEAN.replace("Match", '"Match'), "Not valid CSV from line 2"),
        (CLEAN.replace("Match", ""), "Row 2: It has no result"),
        (CLEAN.replace("report", "ref"), "needs a `report` column"),
        (CLEAN.replace("date", "outcome"), "'result', 'outcome' mean the same"),
        ("a,b\n1,2", "No header was found"),
        (CLEAN.splitlines()[0], "holds no results"),
        (CLEAN + "c1,1,DNA,Match\n" * 5000, "over 5,000 results"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_row_and_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous():
    content = CLEAN.replace("2027-01-31", "01/07/2027 12:00").replace("1200.5", '"1,200"')
    dated, numbered = read(content, date_order="dmy", timezone="Europe/Amsterdam", decimal="comma")
    assert dated[2]["occurred_at"] == datetime(2027, 7, 1, 10, tzinfo=UTC)
    assert numbered[2]["data"]["likelihood_ratio"] == 1.2


@pytest.mark.parametrize(
    ("text", "value"),
    [("0,125", 0.125), ("1,2E+06", 1.2e6), ("1 000 000", 1e6), ("1.000.000", 1e6), ("12", 12)],
)
def test_a_number_with_only_one_reading_needs_no_option(text, value):
    assert cell_number(text, ".,") == value


def test_a_damaged_or_swollen_workbook_is_refused():
    with pytest.raises(InputError, match="Not a readable XLSX"):
        read(CLEAN, "xlsx")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(65 * 2**20))
    with pytest.raises(InputError, match="unpacks to over 64 MB"):
        read(packed.getvalue(), "xlsx")


def uco(*graph, **context):
    prefixes = {
        name: f"https://ontology.unifiedcyberontology.org/uco/{name}/"
        for name in ("action", "analysis", "core")
    }
    return json.dumps(
        {"@context": {"kb": "http://example.org/kb/", **prefixes, **context}, "@graph": graph}
    )


def classified(*classes):
    entries = [
        {
            "analysis:class": name,
            "analysis:classificationConfidence": {"@type": "xsd:decimal", "@value": "0.997"},
        }
        for name in classes
    ]
    return {
        "@id": "kb:result-1",
        "@type": "analysis:AnalyticResult",
        "analysis:originatingAnalysis": {"@id": "kb:analysis-1"},
        "core:hasFacet": {"analysis:classification": entries},
    }


ANALYSIS = {
    "@id": "kb:analysis-1",
    "@type": "analysis:Analysis",
    "core:name": "IMG-CLASS",
    "action:endTime": {"@type": "xsd:dateTime", "@value": "2027-01-31T00:00:00Z"},
    "action:object": [{"@id": "kb:picture", "core:name": "AB/1"}],
    "action:performer": {"core:name": "Unit 4"},
}


def test_a_classification_keeps_its_confidence_apart_from_its_result():
    investigation = {
        "@type": "https://ontology.caseontology.org/case/investigation/Investigation",
        "core:name": "c1",
    }
    data = {"code": "IMG-CLASS", "result": "money", "confidence": 0.997, "exhibit": "AB/1"}
    expected = [
        (
            "c1",
            "http://example.org/kb/result-1",
            {"data": data, "performed_by": "Unit 4", "occurred_at": JAN_31},
        )
    ]
    document = uco(investigation, ANALYSIS, classified("money"))
    assert read(document, "case-uco") == expected
    assert read(document.replace('"core', '"uco-core'), "case-uco") == expected


def test_a_statement_may_be_written_inside_its_analysis():
    result = {"@id": "kb:r", "@type": "analysis:AnalyticResult", "core:statement": "Malicious"}
    [(_, _, event)] = read(uco(ANALYSIS | {"action:result": [result]}), "case-uco")
    assert (event["data"]["code"], event["data"]["result"]) == ("IMG-CLASS", "Malicious")


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (uco(ANALYSIS, classified("money", "drugs")), "more than one class or statement"),
        (uco(classified("money")), "needs an analysis with a name"),
        (uco(ANALYSIS, classified("money") | {"@id": "_:b"}), "needs an `@id`"),
        (uco(ANALYSIS), "has no .*AnalyticResult"),
        ('{"@context": "https://context.invalid/case.jsonld"}', "is not fetched"),
        ('{"@context": 5}', "Not valid JSON-LD"),
        ('"https://context.invalid/"', "must be an object"),
    ],
    ids=range(7),
)
def test_a_case_uco_document_that_is_not_clear_is_refused(document, message):
    with pytest.raises(InputError, match=message):
        read(document, "case-uco")
