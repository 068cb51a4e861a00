package main

import "net/http"

type role int

const (
	anyone role = iota
	signedIn
	staff
)

type account struct {
	Login     string `json:"login"`
	Staff     bool   `json:"staff"`
	PatientID string `json:"patient_id,omitempty"`
}

var accounts = map[string]account{
	"Bearer clinic-sana-41e7c0": {Login: "sana", Staff: true},
	"Bearer clinic-piet-86d2b5": {Login: "piet", PatientID: pietID},
}

var errForbidden = refuse(http.StatusForbidden, "not allowed")

func authenticate(r *http.Request, needs role) (account, error) {
	user, known := accounts[r.Header.Get("Authorization")]
	if needs != anyone && !known {
		return user, refuse(http.StatusUnauthorized, "sign in first")
	}
	if needs == staff && !user.Staff {
		return user, errForbidden
	}
	return user, nil
}

func (a account) actsFor(patientID string) bool {
	return a.Staff || a.PatientID == patientID
}

func whoAmI(r *call) (any, error) {
	return r.user, nil
}
