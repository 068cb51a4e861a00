package main

import (
	"encoding/json"
	"errors"
	"log"
	"net/http"
)

const maxBodyBytes = 1 << 16

type call struct {
	*http.Request
	user   account
	header http.Header
}

// A handler's nil result is a 204.
type handler func(*call) (any, error)

// created marks a result as a 201.
type created struct{ body any }

type refusal struct {
	status  int
	Message string            `json:"message"`
	Fields  map[string]string `json:"fields,omitempty"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(status int, message string) error { return &refusal{status: status, Message: message} }
func missing(noun string) error               { return refuse(http.StatusNotFound, noun+" not found") }
func conflict(message string) error           { return refuse(http.StatusConflict, message) }

func (r *call) decode(into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	var mistyped *json.UnmarshalTypeError
	if errors.As(err, &mistyped) && mistyped.Field != "" {
		return complaints{mistyped.Field: "has the wrong type"}.err()
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "the body must be a JSON object of known fields")
	}
	return nil
}

func (c *clinic) serve(needs role, h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// Results point into the store, so the lock is held until they are written.
		c.mu.Lock()
		defer c.mu.Unlock()
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		var result any
		user, err := authenticate(r, needs)
		if err == nil {
			result, err = h(&call{r, user, w.Header()})
		}
		respond(w, result, err)
	}
}

func respond(w http.ResponseWriter, result any, err error) {
	status := http.StatusOK
	if err != nil {
		refused := &refusal{status: http.StatusInternalServerError, Message: "internal error"}
		if !errors.As(err, &refused) {
			log.Print(err)
		}
		status, result = refused.status, refused
	} else if made, ok := result.(created); ok {
		status, result = http.StatusCreated, made.body
	} else if result == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(result); err != nil {
		log.Print(err)
	}
}
