# plantuml: draws text with headless AWT, FreeType and fontconfig.
printf '@startuml\nAlice -> Bob: Grüße\nnote right: a note\nBob --> Alice: 200 OK\n@enduml\n' > talk.puml
plantuml -nometadata -tpng talk.puml
plantuml -nometadata -tsvg talk.puml
sha256sum talk.png talk.svg
