import pytest

from lobsite.manifest.definition import MAX_FORMS


def create(client, site, **values):
    return client.post(f"/sites/{site.slug}/new-form/", values)


@pytest.mark.parametrize(("typed", "name"), [("contact", "contact"), (" Café Offers! ", "cafe-offers"), ("new", "new")])
def test_it_creates_a_form_as_a_deploy(client, site, deploy_file, typed, name):
    deploy_file("[forms.other]")

    response = create(client, site, name=typed)

    assert response.url == f"/sites/{site.slug}/forms/{name}/setup/"
    assert site.deploys.get(number=2).forms == {"other": {}, name: {}}


@pytest.mark.parametrize(("starter", "fields"), [("contact", ["name", "email", "message"]), ("signup", ["email"])])
def test_it_starts_with_the_chosen_fields(client, site, starter, fields):
    create(client, site, name="hello", starter=starter)

    assert list(site.forms.get().options.fields) == fields


@pytest.mark.parametrize(("name", "words"), [("문의", "a-z and 0-9"), ("Open", "already has"), ("shut", "Reopen it")])
def test_it_explains_a_name_that_will_not_do(client, site, deploy_file, name, words):
    deploy_file('[forms.open]\n[forms.shut]\nsubject = "Kept"')
    deploy_file("[forms.open]")

    assert words in create(client, site, name=name).text
    assert site.deploys.count() == 2


def test_it_keeps_to_the_limit_on_forms(client, site, deploy_file):
    deploy_file("\n".join(f"[forms.f{number}]" for number in range(MAX_FORMS)))

    assert f"the limit is {MAX_FORMS}" in create(client, site, name="more").text
    assert site.forms.count() == MAX_FORMS
