package main

import (
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The rows are sorted, so that two archives differ only in their timestamp.
func writeTable(out io.Writer) error {
	var rows []string
	for sku, held := range stock {
		rows = append(rows, fmt.Sprintf("%s,%d,%d\n", sku, held.onShelf, held.reserved))
	}
	slices.Sort(rows)
	_, err := io.WriteString(out, "sku,on shelf,reserved\n"+strings.Join(rows, ""))
	return err
}

func startDownload(w http.ResponseWriter, mediaType, ending string) {
	name := "stock-" + time.Now().Format("20060102-150405") + ending
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
	w.WriteHeader(http.StatusOK)
}

func exportGzip(w http.ResponseWriter, _ *http.Request) {
	startDownload(w, "application/gzip", ".csv.gz")
	archive := gzip.NewWriter(w)
	archive.Name, archive.ModTime = "stock.csv", time.Now()
	if err := errors.Join(writeTable(archive), archive.Close()); err != nil {
		log.Print(err)
	}
}

func exportZip(w http.ResponseWriter, _ *http.Request) {
	startDownload(w, "application/zip", ".zip")
	archive := zip.NewWriter(w)
	file, err := archive.CreateHeader(&zip.FileHeader{Name: "stock.csv", Method: zip.Deflate, Modified: time.Now()})
	if err == nil {
		err = errors.Join(writeTable(file), archive.Close())
	}
	if err != nil {
		log.Print(err)
	}
}
