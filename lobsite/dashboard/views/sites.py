from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from lobsite import access
from lobsite.access import Right


@login_required
def sites(request: HttpRequest) -> HttpResponse:
    return render(request, "dashboard/page.html")


@login_required
def site(request: HttpRequest, slug: str) -> HttpResponse:
    return render(
        request, "dashboard/site_page.html", {"site": access.get_site(access.actor_of(request), slug, Right.READ)}
    )


@login_required
def inbox(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    form = access.get_form(access.actor_of(request), slug, name, Right.READ)
    return render(request, "dashboard/form_page.html", {"site": form.site, "form": form})


@login_required
def submission(request: HttpRequest, public_id: str) -> HttpResponse:
    form = access.get_submission(access.actor_of(request), public_id, Right.READ).form
    return render(request, "dashboard/form_page.html", {"site": form.site, "form": form})
