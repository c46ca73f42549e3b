from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from lobsite.accounts.setup import create_first_account, setup_link
from lobsite.models import User
from tests.support.factories import PASSWORD, make_user

FIELDS = {"email": " Owner@Example.com ", "password": PASSWORD}


def test_it_makes_a_staff_account_and_signs_it_in(db, client):
    link = setup_link()
    assert setup_link() == link
    assert "no-store" in client.get(link)["Cache-Control"]

    assert client.post(link, FIELDS).url == "/sites/"

    user = User.objects.get()
    assert (user.email, user.is_staff, user.is_superuser) == ("owner@example.com", True, True)
    assert user.emailaddress_set.get().verified
    assert client.get("/admin/").status_code == 200
    assert setup_link() is None


def test_it_never_works_again_even_when_the_account_is_gone(db, client):
    link = setup_link()
    client.post(link, FIELDS)
    User.objects.all().delete()

    assert setup_link() != link
    assert client.post(link, FIELDS).status_code == 404
    assert not User.objects.exists()


def test_it_ends_when_an_account_is_made_another_way(db, client):
    link = setup_link()
    make_user()

    assert client.post(link, FIELDS).status_code == 404


def test_it_refuses_a_wrong_key(db, client):
    assert client.post(setup_link()[:-2] + "/", FIELDS).status_code == 404


@pytest.mark.parametrize("wrong", [{"password": "password"}, {"email": "owner"}, {"password": "a long\0password"}])
def test_it_survives_a_mistake(db, client, wrong):
    link = setup_link()

    assert client.post(link, FIELDS | wrong).context["form"].errors.keys() == wrong.keys()
    assert client.post(link, FIELDS).status_code == 302


def test_simultaneous_uses_make_one_account(transactional_db):
    key = setup_link().split("/")[-2]
    together = Barrier(4)

    def use(number):
        together.wait()
        try:
            return create_first_account(key, f"owner{number}@example.com", PASSWORD)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        made = [user for user in pool.map(use, range(4)) if user]

    assert made == [User.objects.get()]
