from django.urls import path

from lobsite.challenge import views

urlpatterns = [path("challenge/<slug:site>/<slug:form>", views.challenge, name="challenge")]
