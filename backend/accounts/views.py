from typing import Any

from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from backend.accounts.models import User
from backend.accounts.permissions import get_client_address, get_request_user, require_admin
from backend.accounts.services.throttling import Throttled, throttle_password_attempt
from backend.accounts.services.users import check_first_admin_token, find_user_by_name
from backend.core.realtime.events import get_user_group, recheck_access


class LoginForm(AuthenticationForm):
    error_messages = {"invalid_login": "The name or the password is wrong, or the account is deactivated."}

    def clean_username(self) -> str:
        """Return the stored spelling of the username, so that login is case-insensitive."""
        user = find_user_by_name(self.cleaned_data["username"])
        return user.username if user else self.cleaned_data["username"]

    def clean(self) -> dict[str, Any]:
        if self.errors:  # no password gets checked, which must not count as a success
            return self.cleaned_data
        assert self.request
        try:
            with throttle_password_attempt(self.cleaned_data["username"], get_client_address(self.request)):
                return super().clean()
        except Throttled as error:
            raise ValidationError(str(error), code=error.code) from error


class LoginView(auth_views.LoginView):
    template_name = "accounts/login.html"
    form_class = LoginForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(has_users=User.objects.exists(), **context)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error("__all__", Throttled.code):
            response.status_code = Throttled.status
        return response


class LogoutView(auth_views.LogoutView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        user_id = get_request_user(request).id
        response = super().post(request, *args, **kwargs)
        recheck_access(get_user_group(user_id))
        return response


@login_not_required
def show_first_admin_form(request: HttpRequest, token: str) -> HttpResponse:
    check_first_admin_token(token)
    return render(request, "accounts/first_admin.html", {"token": token})


def show_account(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/account.html", {"tokens": get_request_user(request).api_tokens.order_by("id")})


def show_users(request: HttpRequest) -> HttpResponse:
    require_admin(get_request_user(request))
    return render(request, "accounts/users.html", {"accounts": User.objects.order_by("-is_active", Lower("username"))})
