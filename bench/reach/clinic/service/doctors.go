package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	notInSlug    = regexp.MustCompile(`[^a-z0-9]+`)
	languageCode = regexp.MustCompile(`^[a-z]{2}$`)
)

type profile struct {
	Name      string   `json:"name"`
	Specialty string   `json:"specialty"`
	Languages []string `json:"languages"`
	StartHour int      `json:"start_hour"`
	EndHour   int      `json:"end_hour"`
	Room      string   `json:"room,omitempty"`
}

type doctor struct {
	Slug string `json:"slug"`
	profile
}

func readProfile(r *call) (profile, error) {
	p := profile{StartHour: 9, EndHour: 17}
	if err := r.decode(&p); err != nil {
		return p, err
	}
	if len(p.Languages) == 0 {
		p.Languages = []string{"en"}
	}
	wrong := complaints{}
	wrong.length("name", p.Name, 2, 60)
	wrong.length("room", p.Room, 0, 8)
	wrong.oneOf("specialty", p.Specialty, specialties...)
	for _, language := range p.Languages {
		wrong.require(languageCode.MatchString(language), "languages", "must be two-letter codes")
	}
	wrong.require(p.StartHour >= 6 && p.StartHour <= 20, "start_hour", "must be from 6 to 20")
	wrong.require(p.EndHour > p.StartHour && p.EndHour <= 21, "end_hour", "must be after start_hour, and 21 at most")
	return p, wrong.err()
}

func (c *clinic) doctor(slug string) *doctor {
	return first(c.doctors, func(d *doctor) bool { return d.Slug == slug })
}

func (c *clinic) doctorInPath(r *call) (*doctor, error) {
	if d := c.doctor(r.PathValue("slug")); d != nil {
		return d, nil
	}
	return nil, missing("doctor")
}

func (c *clinic) freeSlug(name string) string {
	stem := cmp.Or(strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(name), "-"), "-"), "doctor")
	slug := stem
	for n := 2; c.doctor(slug) != nil; n++ {
		slug = fmt.Sprintf("%s-%d", stem, n)
	}
	return slug
}

func (c *clinic) listDoctors(r *call) (any, error) {
	specialty, language := r.URL.Query().Get("specialty"), r.URL.Query().Get("language")
	rows := where(c.doctors, func(d *doctor) bool {
		return (specialty == "" || d.Specialty == specialty) &&
			(language == "" || slices.Contains(d.Languages, language))
	})
	slices.SortStableFunc(rows, func(a, b *doctor) int { return cmp.Compare(a.Slug, b.Slug) })
	return paginate(r, rows)
}

func (c *clinic) createDoctor(r *call) (any, error) {
	p, err := readProfile(r)
	if err != nil {
		return nil, err
	}
	d := &doctor{c.freeSlug(p.Name), p}
	c.doctors = append(c.doctors, d)
	return created{d}, nil
}

func (c *clinic) getDoctor(r *call) (any, error) {
	return c.doctorInPath(r)
}

func (c *clinic) replaceDoctor(r *call) (any, error) {
	d, err := c.doctorInPath(r)
	if err != nil {
		return nil, err
	}
	p, err := readProfile(r)
	if err != nil {
		return nil, err
	}
	d.profile = p
	return nil, nil
}

func (c *clinic) deleteDoctor(r *call) (any, error) {
	d, err := c.doctorInPath(r)
	if err != nil {
		return nil, err
	}
	if len(c.diary(d)) > 0 {
		return nil, conflict("the doctor still has appointments")
	}
	c.doctors = without(c.doctors, d)
	c.absences = where(c.absences, func(a *absence) bool { return a.Doctor != d.Slug })
	return nil, nil
}
