"""A downloaded file carries its base."""

import pytest

from tests.framework.frameworks import framework, indicator, link
from tests.support import ROOT, child, network
from weighbridge.vocabulary import EXPORTS


def edit(client, changes, base, expect=201):
    body = {"base_revision": base, "changes": changes}
    return client.call("PATCH", "/v1/models/x", body, expect).json


def document(client):
    return client.get("/v1/models/x").json["document"]


@pytest.mark.parametrize("file_format", EXPORTS)
def test_an_old_download_does_not_undo_what_was_stored_since(admin, file_format):
    is_matrix = file_format in ("csv", "xlsx")
    section = "indicators" if is_matrix else "nodes"
    matrix = framework(["H"], indicator("E", H=link(0.9, 0.1)))
    admin.put_model(matrix if is_matrix else network(child("E", 0.9, 0.1)), "x")
    file = admin.get(f"/v1/models/x/export?format={file_format}").data
    edit(admin, {section: {"E": {"description": "A colleague's"}}}, 1)
    address = f"/v1/models/x?format={file_format}"
    revision = admin.call("PUT", f"{address}&strict=true", file).json["revision"]
    assert document(admin)[section][-1]["description"] == "A colleague's"
    assert "based_on" not in document(admin)

    admin.call("PUT", f"{address}&replaces=1", file, 409)
    admin.call("PUT", f"{address}&replaces={revision}", file, 201)
    assert "description" not in document(admin)[section][-1]


def test_a_file_from_another_model_has_no_base_in_this_one(admin):
    admin.put_model(network(child("E", 0.9, 0.1)), "x")
    file = admin.get("/v1/models/m/export?format=json").data
    refusal = admin.call("PUT", "/v1/models/x?strict=true", file, 422).json
    assert refusal["messages"][0]["code"] == "no-base"
    admin.call("PUT", "/v1/models/x?replaces=0", file, 409)
    admin.call("PUT", "/v1/models/x", file, 201)


def test_a_removed_id_comes_back_only_with_its_label(admin):
    admin.put_model(framework(["H"], {"id": "E", "label": "Blood"}), "x")
    edit(admin, {"indicators": {"E": None}}, 1)
    assert "stood for 'Blood'" in edit(admin, {"indicators": {"E": {}}}, 2, 422)["detail"]
    edit(admin, {"indicators": {"E": {"label": "blood"}}}, 2)


@pytest.mark.parametrize("file_format", ["bif", "xmlbif", "net", "xdsl"])
def test_another_programs_file_changes_only_what_was_edited_in_it(admin, file_format):
    original = (ROOT / "tests/reasoning/three-suspects.yaml").read_text()
    admin.call("PUT", "/v1/models/x?format=yaml&illustrative=false", original, 201)
    expected = document(admin)
    file = admin.get(f"/v1/models/x/export?format={file_format}").data
    address = f"/v1/models/x?format={file_format}"
    admin.call("PUT", address, file, 200)
    admin.call("PUT", address, file.replace(b"0.66", b"0.61").replace(b"0.34", b"0.39"), 201)
    expected["nodes"][2]["table"][0] = [0.61, 0.39]
    assert document(admin) == expected
    admin.call("PUT", address, file.replace(b"many", b"lots"), 201)
    assert document(admin)["nodes"][7]["positive"] == "lots"
