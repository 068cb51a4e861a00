package main

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
)

type clinic struct {
	mu           sync.Mutex
	treatments   []*treatment
	doctors      []*doctor
	absences     []*absence
	patients     []*patient
	appointments []*appointment
}

func newUUID() string {
	var b [16]byte
	if _, err := rand.Read(b[:]); err != nil {
		panic(err)
	}
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func first[T any](rows []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(rows, matches); i >= 0 {
		return rows[i]
	}
	return nil
}

// where never returns nil, which would be encoded as null.
func where[T any](rows []*T, matches func(*T) bool) []*T {
	kept := []*T{}
	for _, row := range rows {
		if matches(row) {
			kept = append(kept, row)
		}
	}
	return kept
}

func without[T any](rows []*T, gone *T) []*T {
	return where(rows, func(row *T) bool { return row != gone })
}
