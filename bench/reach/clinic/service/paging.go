package main

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	defaultPerPage = 5
	maxPerPage     = 25
	maxPage        = 10000
)

func (r *call) number(wrong complaints, name string, fallback, most int) int {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	wrong.require(err == nil && n >= 1 && n <= most, name, fmt.Sprintf("must be from 1 to %d", most))
	return n
}

func (r *call) link(page int, relation string) string {
	query := r.URL.Query()
	query.Set("page", strconv.Itoa(page))
	return fmt.Sprintf(`<%s?%s>; rel="%s"`, r.URL.Path, query.Encode(), relation)
}

func paginate[T any](r *call, rows []T) (any, error) {
	wrong := complaints{}
	page := r.number(wrong, "page", 1, maxPage)
	perPage := r.number(wrong, "per_page", defaultPerPage, maxPerPage)
	if err := wrong.err(); err != nil {
		return nil, err
	}
	pages := (len(rows) + perPage - 1) / perPage
	r.header.Set("X-Total-Count", strconv.Itoa(len(rows)))
	r.header.Set("X-Total-Pages", strconv.Itoa(pages))

	var links []string
	if page > 1 {
		links = append(links, r.link(page-1, "prev"))
	}
	if page < pages {
		links = append(links, r.link(page+1, "next"))
	}
	if links != nil {
		r.header.Set("Link", strings.Join(links, ", "))
	}
	start := min((page-1)*perPage, len(rows))
	return rows[start:min(start+perPage, len(rows))], nil
}
