package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var emailAddress = regexp.MustCompile(`^[^@\s]+@[^@\s]+\.[^@\s]+$`)

type details struct {
	GivenName  string  `json:"given_name"`
	FamilyName string  `json:"family_name"`
	BornOn     string  `json:"born_on"`
	Email      string  `json:"email"`
	Phone      *string `json:"phone"`
	Reminders  bool    `json:"reminders"`
}

type patient struct {
	ID string `json:"id"`
	details
}

// readDetails lays the body over what is known, so that a field that is left out keeps its value.
func (c *clinic) readDetails(r *call, p patient) (details, error) {
	d := p.details
	if d.Phone != nil {
		// The decoder writes through pointers, and a refused body must change nothing.
		phone := *d.Phone
		d.Phone = &phone
	}
	if err := r.decode(&d); err != nil {
		return d, err
	}
	d.Email = strings.ToLower(d.Email)
	wrong := complaints{}
	wrong.length("given_name", d.GivenName, 1, 40)
	wrong.length("family_name", d.FamilyName, 1, 40)
	wrong.date("born_on", d.BornOn)
	wrong.require(emailAddress.MatchString(d.Email), "email", "must be an email address")
	if d.Phone != nil {
		wrong.length("phone", *d.Phone, 6, 20)
	}
	if err := wrong.err(); err != nil {
		return d, err
	}
	if first(c.patients, func(other *patient) bool { return other.ID != p.ID && other.Email == d.Email }) != nil {
		return d, conflict("another patient has this email address")
	}
	return d, nil
}

func (c *clinic) patient(id string) *patient {
	return first(c.patients, func(p *patient) bool { return p.ID == id })
}

func (c *clinic) patientInPath(r *call) (*patient, error) {
	if !r.user.actsFor(r.PathValue("id")) {
		return nil, errForbidden
	}
	if p := c.patient(r.PathValue("id")); p != nil {
		return p, nil
	}
	return nil, missing("patient")
}

func (c *clinic) listPatients(r *call) (any, error) {
	name := strings.ToLower(r.URL.Query().Get("name"))
	rows := where(c.patients, func(p *patient) bool {
		return strings.Contains(strings.ToLower(p.GivenName+" "+p.FamilyName), name)
	})
	slices.SortStableFunc(rows, func(a, b *patient) int {
		return cmp.Or(cmp.Compare(a.FamilyName, b.FamilyName), cmp.Compare(a.GivenName, b.GivenName))
	})
	return paginate(r, rows)
}

func (c *clinic) createPatient(r *call) (any, error) {
	d, err := c.readDetails(r, patient{details: details{Reminders: true}})
	if err != nil {
		return nil, err
	}
	p := &patient{newUUID(), d}
	c.patients = append(c.patients, p)
	return created{p}, nil
}

func (c *clinic) getPatient(r *call) (any, error) {
	return c.patientInPath(r)
}

func (c *clinic) updatePatient(r *call) (any, error) {
	p, err := c.patientInPath(r)
	if err != nil {
		return nil, err
	}
	d, err := c.readDetails(r, *p)
	if err != nil {
		return nil, err
	}
	p.details = d
	return p, nil
}

func (c *clinic) deletePatient(r *call) (any, error) {
	p, err := c.patientInPath(r)
	if err != nil {
		return nil, err
	}
	if len(c.visits(p.ID)) > 0 {
		return nil, conflict("the patient still has appointments")
	}
	c.patients = without(c.patients, p)
	c.appointments = where(c.appointments, func(a *appointment) bool { return a.PatientID != p.ID })
	return nil, nil
}
