<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>Shopping list</w:t></w:r></w:p><w:tbl>
<w:tr><w:tc><w:p><w:r><w:t>ID</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>Source</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>Target</w:t></w:r></w:p></w:tc></w:tr>
<w:tr><w:tc><w:p><w:r><w:t>spices</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>Salt &amp; pepper</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:rPr><w:b/></w:rPr><w:t>Salz</w:t></w:r><w:r><w:t xml:space="preserve"> &amp; </w:t></w:r><w:del w:id="1" w:author="A"><w:r><w:delText>Paprika</w:delText></w:r></w:del><w:ins w:id="2" w:author="A"><w:r><w:t>Pfeffer</w:t></w:r></w:ins></w:p></w:tc></w:tr>
<w:tr><w:tc><w:p><w:r><w:t>bread</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>Bread</w:t></w:r></w:p></w:tc><w:tc><w:p/></w:tc></w:tr>
<w:tr><w:tc><w:p><w:r><w:t>cheese</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>Cheese</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>Kä</w:t></w:r><w:proofErr w:type="spellEnd"/><w:r><w:t>se</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl></w:body></w:document>
