import pytest

from samewise import InputError
from samewise.aliases import wikipedia
from samewise.aliases.wikipedia import Wikipedia

LAGGING = 200, {"Retry-After": 7}, {"error": {"code": "maxlag", "info": "Waiting for db1"}}


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(wikipedia.time, "sleep", taken.append)
    return taken


@pytest.fixture
def client(wiki, tmp_path):
    return Wikipedia("me@example.org", tmp_path, wiki.api)


def test_follows_redirects_and_continuation_and_names_the_operator(wiki, client, articles):
    article = client.article("Quillon")
    assert (article.title, article.text) == ("Quillon Holdings", articles["Quillon Holdings"])
    assert "Zorblax Kitchenware" in article.redirects
    assert all("(me@example.org)" in agent and request["maxlag"] == "5" for request, agent in wiki.requests)
    assert client.article("No such page") is None


def test_backs_off_as_asked(wiki, client, pauses):
    wiki.troubles += [LAGGING, (429, {}, None), (429, {"Retry-After": 30}, None)]
    assert client.article("Vantorra Group").text.startswith("Vantorra")
    assert pauses == [7, 10, 30]


def test_a_run_that_gave_up_resumes_from_the_cache(wiki, client, pauses, tmp_path):
    first = client.article("Quillon")
    wiki.troubles += [LAGGING] * 6
    with pytest.raises(InputError, match="Waiting for db1"):
        client.article("Vantorra Group")
    wiki.requests.clear()
    assert Wikipedia("me@example.org", tmp_path, wiki.api).article("Quillon") == first
    assert not wiki.requests


def test_the_member_list_has_each_company_once(client):
    assert client.sp500().rows() == [
        ("Quillon Holdings", "QLN", "Quillon"),
        ("Vantorra Group", "VTG", "Vantorra Group"),
    ]


@pytest.mark.parametrize("contact", [None, "me", "me@example.org\r\nHost: other"])
def test_nothing_is_fetched_without_a_contact(wiki, tmp_path, contact):
    with pytest.raises(InputError, match="--contact"):
        Wikipedia(contact, tmp_path, wiki.api)
