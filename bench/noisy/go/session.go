package main

import (
	"net/http"
	"time"
)

var sessions = map[string]bool{}

func login(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("user") != "ada" || r.FormValue("password") != "correct-horse" {
		refuse(w, http.StatusUnauthorized, "wrong user or password")
		return
	}
	id, expires := randomHex(16), time.Now().Add(time.Hour)
	sessions[id] = true
	http.SetCookie(w, &http.Cookie{Name: "session", Value: id, Path: "/", Expires: expires, HttpOnly: true})
	reply(w, http.StatusOK, object{"user": "ada", "expires": expires})
}

func logout(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie("session"); err == nil {
		delete(sessions, cookie.Value)
	}
	http.SetCookie(w, &http.Cookie{Name: "session", Path: "/", MaxAge: -1})
	w.WriteHeader(http.StatusNoContent)
}

func signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("session"); err != nil || !sessions[cookie.Value] {
			refuse(w, http.StatusUnauthorized, "log in first")
			return
		}
		next(w, r)
	}
}
