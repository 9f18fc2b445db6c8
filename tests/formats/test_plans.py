from tests.formats.plans import reading, recorded


def test_every_text_of_the_first_release_is_parsed_and_formatted_as_it_was():
    records = recorded()
    assert len(records) > 3_000
    assert [record["text"] for record in records if {"text": record["text"], **reading(record["text"])} != record] == []
