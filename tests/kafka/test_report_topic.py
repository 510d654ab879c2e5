import texts
from command import FIELDS, run


def test_a_report_on_a_topic_moves_no_offset_and_opens_no_database(pipeline):
    documents = texts.documents(5)
    pipeline.send([*documents, documents[4], texts.near_copy(documents[3])])
    settings = pipeline.folder / "firstseen.toml"
    settings.write_text(
        f'db = "{pipeline.db}"\nbrokers = "{pipeline.brokers}"\ninput = "{pipeline.input}"\n'
        f'group = "{pipeline.group}"\noutput = "{pipeline.output}"\n'
    )
    page = run("report", "--config", settings, *FIELDS, "--limit", 6, "--out", "-").out.decode()
    assert "2 of 6 documents would be dropped" in page
    assert f"The newest 6 of {pipeline.input}/0" in page
    assert not pipeline.db.exists()
    pipeline.drain()
    assert pipeline.ids() == [document["id"] for document in documents]
