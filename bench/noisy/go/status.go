package main

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"time"
)

var (
	started = time.Now()
	served  int
)

func health(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, object{"status": "ok", "pid": os.Getpid(), "uptime": time.Since(started).String()})
}

func metrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	w.WriteHeader(http.StatusOK)
	fmt.Fprintf(w, "http_requests_total %d\n", served)
	fmt.Fprintf(w, "go_goroutines %d\n", runtime.NumGoroutine())
	fmt.Fprintf(w, "process_start_time_seconds %d\n", started.Unix())
}
