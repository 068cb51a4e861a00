package main

import "time"

var specialties = []string{"general", "dermatology", "physiotherapy"}

type treatment struct {
	Slug      string `json:"slug"`
	Name      string `json:"name"`
	Specialty string `json:"specialty"`
	Minutes   int    `json:"minutes"`
	FeeCents  int    `json:"fee_cents"`
}

func (t *treatment) from(start time.Time) span {
	return span{start, start.Add(time.Duration(t.Minutes) * time.Minute)}
}

func (c *clinic) treatment(slug string) *treatment {
	return first(c.treatments, func(t *treatment) bool { return t.Slug == slug })
}

func (c *clinic) listTreatments(r *call) (any, error) {
	return paginate(r, c.treatments)
}
