module example.com/pdftext

go 1.26.0
