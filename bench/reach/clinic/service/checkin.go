package main

import (
	"net/http"
	"strings"
	"time"
)

const adultAge = 18

type bill struct {
	Insurer      string `json:"insurer,omitempty"`
	FeeCents     int    `json:"fee_cents"`
	CoveredCents int    `json:"covered_cents"`
	DueCents     int    `json:"due_cents"`
	Payment      string `json:"payment"`
}

func coveredPercent(insurer string) int {
	switch insurer {
	case "":
		return 0
	case "NORDCARE", "VITALIS":
		return 90
	case "MUTUA":
		return 75
	}
	return 50
}

func (p *patient) isChildAt(moment time.Time) bool {
	born, err := time.Parse(time.DateOnly, p.BornOn)
	return err == nil && moment.Before(born.AddDate(adultAge, 0, 0))
}

func (c *clinic) billFor(a *appointment, insurer, payment string) *bill {
	fee := c.treatment(a.Treatment).FeeCents
	if c.patient(a.PatientID).isChildAt(a.StartsAt) {
		fee /= 2
	}
	covered := fee * coveredPercent(insurer) / 100
	return &bill{insurer, fee, covered, fee - covered, payment}
}

// checkIn takes a form, because the front desk posts it from a plain page.
func (c *clinic) checkIn(r *call) (any, error) {
	a, err := c.bookedInPath(r)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return nil, refuse(http.StatusUnsupportedMediaType, "send a form")
	}
	insurer, payment := strings.ToUpper(r.PostFormValue("insurer")), r.PostFormValue("payment")
	wrong := complaints{}
	wrong.length("insurer", insurer, 0, 20)
	wrong.oneOf("payment", payment, "card", "cash", "invoice")
	if err := wrong.err(); err != nil {
		return nil, err
	}
	a.Status, a.Bill = checkedIn, c.billFor(a, insurer, payment)
	return a, nil
}
