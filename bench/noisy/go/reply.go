package main

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"
)

// One request at a time, so that handlers can share plain maps.
var turn sync.Mutex

type object = map[string]any

// timedWriter adds the time taken just before the headers leave.
type timedWriter struct {
	http.ResponseWriter
	start time.Time
}

func (w timedWriter) WriteHeader(status int) {
	w.Header().Set("X-Response-Time", fmt.Sprintf("%dms", time.Since(w.start).Milliseconds()))
	w.ResponseWriter.WriteHeader(status)
}

func traced(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		turn.Lock()
		defer turn.Unlock()
		served++
		w.Header().Set("X-Request-Id", randomHex(8))
		next.ServeHTTP(timedWriter{w, start}, r)
	})
}

func randomHex(size int) string {
	bytes := make([]byte, size)
	if _, err := rand.Read(bytes); err != nil {
		panic(err)
	}
	return hex.EncodeToString(bytes)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Print(err)
	}
}

func refuse(w http.ResponseWriter, status int, reason string) {
	reply(w, status, object{"error": reason, "requestId": w.Header().Get("X-Request-Id")})
}
