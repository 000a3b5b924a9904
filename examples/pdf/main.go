// Pdftext prints the text of PDF files, which it reads with Apache PDFBox. It is one executable,
// and needs no JDK where it runs. Building it takes a JDK 25 and Maven:
//
//	go generate && go build
//	./pdftext report.pdf
package main

//go:generate mvn -q -B dependency:copy-dependencies -DoutputDirectory=lib
//go:generate mvn -q -B dependency:copy-dependencies -DoutputDirectory=sources -Dclassifier=sources
//go:generate go run github.com/troupe-vm/troupe/cmd/troupe-bind -cp lib/* -sources sources/* -package pdf -o pdf org.apache.pdfbox.Loader org.apache.pdfbox.pdmodel.PDDocument org.apache.pdfbox.pdmodel.encryption.InvalidPasswordException org.apache.pdfbox.text
//go:generate go run github.com/troupe-vm/troupe/cmd/troupe bundle --go java -cp lib/*

import (
	"context"
	"errors"
	"fmt"
	"os"

	"example.com/pdftext/java"
	"example.com/pdftext/pdf"
	"github.com/troupe-vm/troupe"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: pdftext FILE...")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pdftext:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, files []string) error {
	vm, err := troupe.New(ctx, java.Option())
	if err != nil {
		return err
	}
	defer vm.Close(ctx)
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		text, err := extract(ctx, vm, data)
		if _, locked := errors.AsType[*pdf.InvalidPasswordException](err); locked {
			return fmt.Errorf("%s needs a password", file)
		} else if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if _, err := fmt.Print(text); err != nil {
			return err
		}
	}
	return nil
}

func extract(ctx context.Context, vm *troupe.VM, data []byte) (string, error) {
	document, err := pdf.Loader_LoadPDF_byteArray(ctx, vm, data)
	if err != nil {
		return "", err
	}
	defer document.Close(ctx)
	stripper, err := pdf.NewPDFTextStripper(ctx, vm)
	if err != nil {
		return "", err
	}
	return stripper.GetText(ctx, document)
}
